`include "masking.vh"

// The PRIMATEs' S-box, with seven gadgets in one level.
module primate_sbox #(
    parameter SHARES = 2
) (
    input                               clk,
    input  [              5*SHARES-1:0] x,
    input  [7*`HPC3_RANDOM(SHARES)-1:0] random,
    output [              5*SHARES-1:0] y
);
  `SHARED x0, x1, x2, x3, x4, t0, t1, t2, t3, t4, t5, t6;
  assign {x4, x3, x2, x1, x0} = x;
  `SHARED x01 = x0 ^ x1, x02 = x0 ^ x2, x23 = x2 ^ x3, x24 = x2 ^ x4, x123 = x1 ^ x23, x234 = x23 ^ x4;
  hpc3_ands #(SHARES, 7) ands (
      clk,
      {x02, x1, x02, x01 ^ x4, x123, x24, x0},
      {x01, x02 ^ x4, x234, x3, x234, x23, x123},
      random,
      {t0, t1, t2, t3, t4, t5, t6}
  );

  `SHARED t01 = t0 ^ t1 ^ x3, t26 = t2 ^ t6 ^ x4, t4x = t4 ^ x1, t5x = t5 ^ x0;
  assign y = {t3 ^ t4x, t01 ^ t4x ^ t5x ^ x4, t26 ^ t5x ^ t0 ^ x3, t26 ^ x2, t01 ^ `ONE};
endmodule
