`include "masking.vh"

// Fantomas's S-box, with four levels of gadgets. Row j is bit j.
module fantomas_sbox #(
    parameter SHARES = 2
) (
    input                                clk,
    input  [               8*SHARES-1:0] x,
    input  [11*`HPC3_RANDOM(SHARES)-1:0] random,
    output [               8*SHARES-1:0] y
);
  localparam RANDOM = `HPC3_RANDOM(SHARES);
  wire [5*SHARES-1:0] five;
  wire [3*SHARES-1:0] products;
  wire [3*SHARES-1:0] three = x[5*SHARES+:3*SHARES];
  fantomas_five #(SHARES) first (clk, x[0+:5*SHARES], random[0+:4*RANDOM], five);
  wire [5*SHARES-1:0] extended = five ^ {`ONE, `ONE, three};
  fantomas_five #(SHARES) second (clk, extended, random[4*RANDOM+:4*RANDOM], y[0+:5*SHARES]);

  `SHARED x5, x6, x7;
  assign {x7, x6, x5} = three;
  hpc3_ands #(SHARES, 3) ands (
      clk, {x5, x7, x6} ^ {3{`ONE}}, {x6, x5, x7}, random[8*RANDOM+:3*RANDOM], products
  );
  assign y[5*SHARES+:3*SHARES] = three ^ products ^ extended[0+:3*SHARES];
endmodule
