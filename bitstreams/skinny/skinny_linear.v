// All of a SKINNY round that follows its S-boxes, with the tweakey schedule. The key is TK1.
module skinny_linear #(
    parameter SHARES = 2,
    parameter TWEAKS = 1,
    parameter CYCLES = 0   // by which the schedule is delayed, to stay beside its block in a pipeline
) (
    input                                       clk,
    input                                       load,
    input                                       update,
    input                                       recycle,
    input  [                               5:0] constant,
    input  [                    128*SHARES-1:0] key,
    input  [(TWEAKS > 0 ? 128 * TWEAKS : 1)-1:0] tweak,
    input  [                    128*SHARES-1:0] substituted,
    output [                    128*SHARES-1:0] mixed,
    output [                               5:0] next_constant
);
  assign next_constant = {constant[4:0], constant[5] ^ ~constant[4]};

  // The constants and the tweak are public, and go into share 0.
  wire [63:0] tweak_part[0:1];
  genvar k, s;
  for (k = 0; k < 2; k = k + 1) begin : tweak_word
    if (k < TWEAKS) begin : used
      skinny_tweakey #(2 + k, CYCLES) schedule (clk, load, update, recycle, tweak[128*k+:128], tweak_part[k]);
    end else begin : absent
      wire unused = tweak[0];
      assign tweak_part[k] = 0;
    end
  end
  wire [127:0] constants = {56'd0, 8'd2, 30'd0, constant[5:4], 28'd0, constant[3:0]};
  wire [127:0] public_part = constants ^ {64'd0, tweak_part[0] ^ tweak_part[1]};

  for (s = 0; s < SHARES; s = s + 1) begin : share
    wire [63:0] key_part;
    skinny_tweakey #(1, CYCLES) schedule (clk, load, update, recycle, key[128*s+:128], key_part);

    // ShiftRows, then MixColumns.
    wire [31:0] a, b, c, d;
    assign {d, c, b, a} = substituted[128*s+:128] ^ {64'd0, key_part} ^ (s == 0 ? public_part : 0);
    wire [31:0] b1 = {b[23:0], b[31:24]}, c2 = {c[15:0], c[31:16]}, d3 = {d[7:0], d[31:8]};
    assign mixed[128*s+:128] = {a ^ c2, b1 ^ c2, a, a ^ c2 ^ d3};
  end
endmodule
