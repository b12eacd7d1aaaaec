`include "masking.vh"

// One of the three Feistel rounds in Robin's S-box, with two levels of gadgets: b plus a function of a.
module robin_feistel #(
    parameter SHARES = 2
) (
    input                               clk,
    input  [              4*SHARES-1:0] a,
    input  [              4*SHARES-1:0] b,
    input  [4*`HPC3_RANDOM(SHARES)-1:0] random,
    output [              4*SHARES-1:0] sum
);
  localparam LEVEL = 2 * `HPC3_RANDOM(SHARES);
  `SHARED a0, a1, a2, a3, p0, p1, p2, p3;
  assign {a3, a2, a1, a0} = a;
  `SHARED q0 = p0 ^ a2, q2 = p2 ^ a1 ^ a2 ^ a3;
  hpc3_ands #(SHARES, 2) first (clk, {a0, a1}, {a1, a2}, random[0+:LEVEL], {p0, p2});
  hpc3_ands #(SHARES, 2) second (clk, {q2, q0}, {a0, a3}, random[LEVEL+:LEVEL], {p1, p3});
  assign sum = b ^ {p3 ^ a0, q2, p1 ^ a1, q0};
endmodule
