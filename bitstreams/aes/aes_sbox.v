`include "masking.vh"

// The AES S-box as the circuit of Boyar and Peralta (2010): 32 gadgets in six levels.
//
// An inverse in GF(256) multiplies the byte's two halves, inverts the result in GF(16), and multiplies both
// halves by that. Each product in GF(16) takes nine ANDs, of nine sums of each factor's bits.
module aes_sbox #(
    parameter SHARES = 2
) (
    input                                clk,
    input  [               8*SHARES-1:0] x,
    input  [32*`HPC3_RANDOM(SHARES)-1:0] random,
    output [               8*SHARES-1:0] y
);
  localparam RANDOM = `HPC3_RANDOM(SHARES);

  `SHARED x0, x1, x2, x3, x4, x5, x6, x7;
  assign {x0, x1, x2, x3, x4, x5, x6, x7} = x;
  `SHARED x12 = x1 ^ x2, l4 = x12 ^ x7;
  `SHARED h6 = x0 ^ x3, h7 = x3 ^ x5, h8 = x0 ^ x5, h3 = x0 ^ x6, h0 = h3 ^ h7, h4 = l4 ^ x6;
  `SHARED x4h = x4 ^ h0, x41h = x4h ^ x1, l0 = x4h ^ x5, l8 = l0 ^ x12, l6 = x41h ^ h6, l3 = l6 ^ x12;
  wire [9*SHARES-1:0] low = {l0, l0 ^ x7, x7, l3, l4, l6 ^ x7, l6, l6 ^ l8, l8};
  wire [9*SHARES-1:0] high = {h0, h4 ^ h8, l4 ^ x3, h3, h4, l4 ^ x0, h6, h7, h8};

  `SHARED p0, p1, p2, p3, p4, p5, p6, p7, p8;
  hpc3_ands #(SHARES, 9) first (clk, low, high, random[0+:9*RANDOM], {p0, p1, p2, p3, p4, p5, p6, p7, p8});
  `SHARED even = p6 ^ p7, odd = p6 ^ p8;
  `SHARED n0 = x41h ^ p0 ^ p1 ^ even, n1 = l8 ^ h8 ^ p0 ^ p2 ^ odd;
  `SHARED n2 = l3 ^ h3 ^ p3 ^ p4 ^ even, n3 = l3 ^ x0 ^ p3 ^ p5 ^ odd;

  `SHARED g0, g1, g2, g3, g4;
  `SHARED n01 = n0 ^ n1, n23 = n2 ^ n3, n3g = n3 ^ g0;
  `SHARED i5 = g1 ^ n1, i2 = g2 ^ n3, i1 = g3 ^ g2 ^ n23, i4 = g4 ^ n01, i6 = i2 ^ i5, i8 = i1 ^ i4;
  hpc3_and #(SHARES) second (clk, n0, n2, random[9*RANDOM+:RANDOM], g0);
  hpc3_ands #(SHARES, 2) third (clk, {n01, n1 ^ g0}, {n3g, n23}, random[10*RANDOM+:2*RANDOM], {g1, g2});
  hpc3_and #(SHARES) fourth (clk, n3, g0 ^ g2, random[12*RANDOM+:RANDOM], g3);
  hpc3_and #(SHARES) fifth (clk, i5, n3g ^ g3, random[13*RANDOM+:RANDOM], g4);
  wire [9*SHARES-1:0] inverse = {i1 ^ i2, i1, i2, i4 ^ i5, i4, i5, i6, i6 ^ i8, i8};

  `SHARED z0, z1, z2, z3, z4, z5, z6, z7, z8, z9, z10, z11, z12, z13, z14, z15, z16, z17;
  hpc3_ands #(SHARES, 18) sixth (
      clk,
      {inverse, inverse},
      {low, high},
      random[14*RANDOM+:18*RANDOM],
      {z0, z1, z2, z3, z4, z5, z6, z7, z8, z9, z10, z11, z12, z13, z14, z15, z16, z17}
  );

  // Back to the standard basis, together with the affine map.
  `SHARED common = z15 ^ z16, z03 = z0 ^ z3, z513 = z5 ^ z13;
  `SHARED a = common ^ z4 ^ z9 ^ z10, b = common ^ z4 ^ z7 ^ z8, c = z03 ^ z2 ^ z12, d = z3 ^ z6 ^ z7;
  `SHARED e = b ^ c ^ z14, y3 = a ^ z1 ^ z03;
  assign y = {
    a ^ d,
    d ^ z4 ^ y3 ^ `ONE,
    d ^ z4 ^ e ^ z16 ^ z17 ^ `ONE,
    y3,
    a ^ z1 ^ z2 ^ z5,
    e ^ z10 ^ z11,
    b ^ z513 ^ z12 ^ `ONE,
    c ^ z513 ^ common ^ `ONE
  };
endmodule
