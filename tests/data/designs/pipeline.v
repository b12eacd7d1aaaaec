// A key is added, then Keccak's 5-bit S-box is applied twice, in a pipeline of three stages.
module chi (input clk, input [4:0] x0, x1, z, output [4:0] y0, y1);
  reg [4:0] held0, held1;
  wire [4:0] p0, p1;
  always @(posedge clk) {held0, held1} <= {x0, x1};
  dom_and #(5) gadget (clk, ~{x0[0], x0[4:1]}, {x1[0], x1[4:1]}, {x0[1:0], x0[4:2]}, {x1[1:0], x1[4:2]}, z, p0, p1);
  assign {y0, y1} = {held0 ^ p0, held1 ^ p1};
endmodule

module pipeline (input ck, input [4:0] x0, x1, k0, k1, z_first, z_second, output [4:0] y0, y1);
  wire [4:0] m0, m1;
  reg [4:0] middle0, middle1;
  chi first (ck, x0 ^ k0, x1 ^ k1, z_first, m0, m1);
  always @(posedge ck) {middle0, middle1} <= {m0, m1};
  chi second (ck, middle0, middle1, z_second, y0, y1);
endmodule
