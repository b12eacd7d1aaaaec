`include "masking.vh"

// The 5-bit half of Fantomas's S-box, with two levels of gadgets.
module fantomas_five #(
    parameter SHARES = 2
) (
    input                               clk,
    input  [              5*SHARES-1:0] x,
    input  [4*`HPC3_RANDOM(SHARES)-1:0] random,
    output [              5*SHARES-1:0] y
);
  localparam LEVEL = 2 * `HPC3_RANDOM(SHARES);
  `SHARED x0, x1, x2, x3, x4, p0, p1, p2, p3;
  assign {x4, x3, x2, x1, x0} = x;
  `SHARED u2 = x2 ^ p2, u1 = x1 ^ u2, y3 = x3 ^ p3, y2 = u2 ^ y3, y4 = x4 ^ u1, y0 = x0 ^ p0;
  hpc3_ands #(SHARES, 2) first (clk, {x0, x0}, {x1, x4}, random[0+:LEVEL], {p2, p3});
  hpc3_ands #(SHARES, 2) second (clk, {u1, y2}, {y3, y4}, random[LEVEL+:LEVEL], {p0, p1});
  assign y = {y4, y3, y2, u1 ^ p1 ^ y0, y0};
endmodule
