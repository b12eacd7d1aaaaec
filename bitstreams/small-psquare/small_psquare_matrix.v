`include "masking.vh"

// The matrix M of small-pSquare on one share, in eight additions. Word 0 has the lowest bits.
module small_psquare_matrix (
    input  [27:0] z,
    output [27:0] w
);
  wire [6:0] z0, z1, z2, z3, z01, z23, g, h, w0, w1, w2, w3;
  assign {z3, z2, z1, z0, w} = {z, w3, w2, w1, w0};
  f127_sum add_z01 ({z0, z1}, z01);
  f127_sum add_z23 ({z2, z3}, z23);
  f127_sum add_g ({z01, z2}, g);
  f127_sum add_h ({z23, z0}, h);
  f127_sum add_w0 ({`TWICE(z01), h}, w0);
  f127_sum add_w2 ({`TWICE(z23), g}, w2);
  f127_sum add_w1 ({`TWICE(`TWICE(g)), w0}, w1);
  f127_sum add_w3 ({`TWICE(`TWICE(h)), w2}, w3);
endmodule
