`include "masking.vh"

// The function F of small-pSquare: two layers of three squarings, with a register stage each.
module small_psquare_f #(
    parameter SHARES = 2
) (
    input                                 clk,
    input  [               28*SHARES-1:0] x,
    input  [               28*SHARES-1:0] x_held,     // one stage later; the caller has it anyway
    input  [                        13:0] constants,  // public; they go into share 0
    input  [6*`SQUARE_RANDOM(SHARES)-1:0] random,
    output [               28*SHARES-1:0] y           // two stages later
);
  localparam CYCLES = `SQUARE_CYCLES(SHARES), RANDOM = `SQUARE_RANDOM(SHARES);

  // What each layer squares: x1, x2 and z3; then w1, w2 and y0.
  wire [7*SHARES-1:0] first_in[0:2], first_out[0:2], second_in[0:2], second_out[0:2];
  genvar k, s;
  for (k = 0; k < 3; k = k + 1) begin : word
    f127_square #(SHARES) first (clk, first_in[k], random[RANDOM*k+:RANDOM], first_out[k]);
    f127_square #(SHARES) second (clk, second_in[k], random[RANDOM*(3+k)+:RANDOM], second_out[k]);
  end

  for (s = 0; s < SHARES; s = s + 1) begin : share
    wire [6:0] z[0:3], z3, w0, w1, w2, w3, y0;
    wire [27:0] w_held;
    wire unused = &{x[28*s+:7], x_held[28*s+21+:7]};
    if (s == 0) begin : with_constants
      wire [6:0] second_constant;
      f127_sum add_first ({x[27:21], constants[6:0]}, z3);
      delay #(14, CYCLES) hold (clk, {constants[13:7], z3}, {second_constant, z[3]});
      f127_sum add_second ({w3, second_constant}, y0);
    end else begin : without_constants
      assign {z3, z[3], y0} = {x[28*s+21+:7], x_held[28*s+21+:7], w3};
    end
    assign {first_in[2][7*s+:7], first_in[1][7*s+:7], first_in[0][7*s+:7]} = {z3, x[28*s+7+:14]};

    for (k = 0; k < 3; k = k + 1) begin : word
      f127_sum add_first ({x_held[28*s+7*k+:7], first_out[k][7*s+:7]}, z[k]);
      f127_sum add_second ({w_held[7*k+:7], second_out[k][7*s+:7]}, y[28*s+7*(k+1)+:7]);
    end

    small_psquare_matrix matrix ({z[3], z[2], z[1], z[0]}, {w3, w2, w1, w0});

    assign {second_in[2][7*s+:7], second_in[1][7*s+:7], second_in[0][7*s+:7]} = {y0, w2, w1};
    delay #(28, CYCLES) hold (clk, {y0, w2, w1, w0}, w_held);
    assign y[28*s+:7] = w_held[27:21];
  end
endmodule
