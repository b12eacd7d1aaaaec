`include "masking.vh"

// Robin's S-box, with six levels of gadgets. Row j is bit j.
module robin_sbox #(
    parameter SHARES = 2
) (
    input                                clk,
    input  [               8*SHARES-1:0] x,
    input  [12*`HPC3_RANDOM(SHARES)-1:0] random,
    output [               8*SHARES-1:0] y
);
  localparam RANDOM = 4 * `HPC3_RANDOM(SHARES);
  wire [4*SHARES-1:0] x_high, x_low, middle, y_high, y_low;
  assign {x_high, x_low, y} = {x, y_high, y_low};
  robin_feistel #(SHARES) first (clk, x_high, x_low, random[0+:RANDOM], middle);
  robin_feistel #(SHARES) second (clk, middle, x_high, random[RANDOM+:RANDOM], y_high);
  robin_feistel #(SHARES) third (clk, y_high, middle, random[2*RANDOM+:RANDOM], y_low);
endmodule
