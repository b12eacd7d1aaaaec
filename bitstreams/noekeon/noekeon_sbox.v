`include "masking.vh"

// NOEKEON's Gamma on one bit of each word, with two levels of gadgets. Word i is bit i.
module noekeon_sbox #(
    parameter SHARES = 2
) (
    input                               clk,
    input  [              4*SHARES-1:0] x,
    input  [4*`HPC3_RANDOM(SHARES)-1:0] random,
    output [              4*SHARES-1:0] y
);
  localparam LEVEL = 2 * `HPC3_RANDOM(SHARES);
  `SHARED x0, x1, x2, x3, p0, p1, q0, q1;
  assign {x3, x2, x1, x0} = x;
  `SHARED y3 = x0 ^ p0, u1 = x1 ^ p1, y2 = y3 ^ u1 ^ x2 ^ x3;
  hpc3_ands #(SHARES, 2) first (clk, {x1, x2 ^ `ONE}, {x2, x3 ^ `ONE}, random[0+:LEVEL], {p0, p1});
  hpc3_ands #(SHARES, 2) second (clk, {u1, y2 ^ `ONE}, {y2, y3 ^ `ONE}, random[LEVEL+:LEVEL], {q0, q1});
  assign y = {y3, y2, u1 ^ q1, x3 ^ q0};
endmodule
