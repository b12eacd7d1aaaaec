`include "masking.vh"

// Pyjamask's S-box on 3 or 4 bits, with 3 or 2 levels of gadgets. Row 0 is the top bit.
module pyjamask_sbox #(
    parameter SHARES = 2,
    parameter ROWS   = 4
) (
    input                                  clk,
    input  [              ROWS*SHARES-1:0] x,
    input  [ROWS*`HPC3_RANDOM(SHARES)-1:0] random,
    output [              ROWS*SHARES-1:0] y
);
  localparam RANDOM = `HPC3_RANDOM(SHARES);
  if (ROWS == 4) begin : four
    `SHARED x0, x1, x2, x3, p0, p1, p2, p3;
    assign {x0, x1, x2, x3} = x;
    `SHARED u0 = x0 ^ x3, v3 = x3 ^ p3, v0 = u0 ^ p0, v1 = x1 ^ p1;
    hpc3_ands #(SHARES, 2) first (clk, {u0, x1}, {x1, x2}, random[0+:2*RANDOM], {p3, p0});
    hpc3_ands #(SHARES, 2) second (clk, {x2, v0}, {v3, v3}, random[2*RANDOM+:2*RANDOM], {p1, p2});
    assign y = {v0, v1 ^ v0, v3 ^ `ONE, x2 ^ p2 ^ v1};
  end else begin : three
    `SHARED x0, x1, x2, p0, p1, p2;
    assign {x0, x1, x2} = x;
    `SHARED u0 = x0 ^ x1, u1 = x1 ^ x2, v2 = x2 ^ p2, v0 = u0 ^ p0, v1 = u1 ^ p1;
    hpc3_and #(SHARES) first (clk, u0, u1, random[0+:RANDOM], p2);
    hpc3_and #(SHARES) second (clk, u1, v2, random[RANDOM+:RANDOM], p0);
    hpc3_and #(SHARES) third (clk, v0, v2, random[2*RANDOM+:RANDOM], p1);
    assign y = {v1, v0 ^ v1, v2 ^ v0 ^ `ONE};
  end
endmodule
