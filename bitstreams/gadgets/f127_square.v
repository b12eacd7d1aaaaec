`include "masking.vh"

// b = a * a mod 127, one cycle later, for up to 4 shares. Glitch-robust PINI: proven for 2 and 3 shares
// (Cassiers et al., 2023), conjectured for 4 (Grassi et al., 2024).
//
// Shares and random words must be in 1..127. With 3 shares, the random input must start two cycles
// before the data.
module f127_square #(
    parameter SHARES = 2
) (
    input                               clk,
    input  [              7*SHARES-1:0] a,
    input  [`SQUARE_RANDOM(SHARES)-1:0] random,
    output [              7*SHARES-1:0] b
);
  // Share i is multiplied by the next one, which is doubled and blinded for that: 2 * a[i] + mask[i].
  // With fewer than 3 shares, nothing is multiplied by share 0.
  localparam BLINDED_FROM = SHARES > 2 ? 0 : 1;
  (* keep *) wire [7*SHARES-1:0] mask, blinded;
  wire [6:0] r[0:`SQUARE_RANDOM(SHARES)/7-1];
  genvar i;
  for (i = 0; i < `SQUARE_RANDOM(SHARES) / 7; i = i + 1) begin : word
    assign r[i] = random[7*i+:7];
  end
  for (i = 0; i < SHARES; i = i + 1) begin : blinding
    if (i < BLINDED_FROM) begin : bare
      assign {mask[7*i+:7], blinded[7*i+:7]} = {7'd0, `TWICE(a[7*i+:7])};
      wire unused = &{mask[7*i+:7], blinded[7*i+:7]};
    end else begin : masked
      assign mask[7*i+:7] = r[(i+SHARES-1)%SHARES];
      f127_sum add ({`TWICE(a[7*i+:7]), mask[7*i+:7]}, blinded[7*i+:7]);
    end
  end

  if (SHARES == 1) begin : one
    wire unused = &{clk, r[0]};
    f127_multiply_add square (a, a, 7'd0, b);

  end else if (SHARES == 2) begin : two
    wire [6:0] difference, own0, own1;
    f127_sum subtract ({a[6:0], ~r[0]}, difference);
    f127_multiply_add square0 (difference, a[6:0], r[1], own0);
    f127_multiply_add square1 (a[13:7], a[13:7], ~r[1], own1);

    reg [6:0] a0_held, blinded_held, own0_held, own1_held;
    always @(posedge clk)
      {a0_held, blinded_held, own0_held, own1_held} <= {a[6:0], blinded[13:7], own0, own1};

    // Each output keeps the number of the share that it holds in the clear, or PINI would not compose.
    f127_multiply_add product (blinded_held, a0_held, own0_held, b[6:0]);
    assign b[13:7] = own1_held;

  end else if (SHARES == 3) begin : three
    // A sharing of zero. The sum comes from a register, or a glitch would show its two terms.
    reg  [13:0] early;
    reg  [20:0] zero;
    wire [ 6:0] early_sum;
    f127_sum add (early, early_sum);
    always @(posedge clk) {early, zero} <= {r[4], r[3], ~early_sum, early};

    for (i = 0; i < 3; i = i + 1) begin : share
      wire [6:0] difference, own;
      f127_sum subtract ({a[7*i+:7], ~r[i]}, difference);
      f127_multiply_add square (difference, a[7*i+:7], zero[7*i+:7], own);

      reg [6:0] a_held, blinded_held, own_held;
      always @(posedge clk) {a_held, blinded_held, own_held} <= {a[7*i+:7], blinded[7*((i+1)%3)+:7], own};
      f127_multiply_add product (blinded_held, a_held, own_held, b[7*i+:7]);
    end

  end else if (SHARES == 4) begin : four
    // Two words for each share's own term, then for the two terms that undo r[4] and r[5].
    wire [83:0] zero = {~r[11], ~r[6], ~r[10], r[11], ~r[9], r[10], ~r[8], r[9], ~r[7], r[8], r[6], r[7]};

    // Shares 2 and 3 are also multiplied by shares 0 and 1.
    wire [13:0] far, undo;
    reg [13:0] far_held, undo_held;
    for (i = 0; i < 2; i = i + 1) begin : diagonal
      f127_sum blind ({`TWICE(a[7*i+:7]), ~r[4+i]}, far[7*i+:7]);
      f127_multiply_add #(2) correct (r[4+i], a[7*(2+i)+:7], zero[14*(4+i)+:14], undo[7*i+:7]);
    end

    wire [27:0] own;
    reg [27:0] a_held, blinded_held, own_held;
    always @(posedge clk)
      {a_held, blinded_held, own_held, far_held, undo_held} <= {a, blinded, own, far, undo};

    for (i = 0; i < 4; i = i + 1) begin : share
      localparam NEXT = 7 * ((i + 1) % 4);
      wire [6:0] difference, factor;
      f127_sum subtract ({a[7*i+:7], ~r[i]}, difference);
      f127_multiply_add #(2) square (difference, a[7*i+:7], zero[14*i+:14], own[7*i+:7]);

      if (i < 2) begin : one_factor
        assign factor = blinded_held[NEXT+:7];
      end else begin : two_factors
        f127_sum add ({blinded_held[NEXT+:7], far_held[7*(i-2)+:7]}, factor);
      end
      if (i == 0 || i == 3) begin : one_addend
        f127_multiply_add product (factor, a_held[7*i+:7], own_held[NEXT+:7], b[7*i+:7]);
      end else begin : two_addends
        f127_multiply_add #(2) product (
            factor, a_held[7*i+:7], {undo_held[7*(i-1)+:7], own_held[NEXT+:7]}, b[7*i+:7]
        );
      end
    end
  end
endmodule
