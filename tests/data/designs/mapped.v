// A domain-oriented AND of standard cells, with a clock tree.
module mapped (clk, rst_n, a, b, z, y);
  input clk, rst_n, z;
  input [1:0] a, b;
  output [1:0] y;
  wire n1, n2, n3, n4, n5, n6, n7, n8, n9, \gadget/inner[0] , \gadget/inner[1] ;
  wire [1:0] crossed;
  INV tree1 (.A(clk), .Y(n7));
  INV tree2 (.A(n7), .Y(n8));
  BUF tree3 (.A(clk), .Y(n9));
  FILL filler ();
  NAND U1 (.A(a[0]), .B(b[0]), .Y(n1));
  NAND U2 (.A(a[1]), .B(b[1]), .Y(n2));
  NAND U3 (.A(a[0]), .B(b[1]), .Y(n3));
  NAND U4 (.A(a[1]), .B(b[0]), .Y(n4));
  XOR U5 (.A(n3), .B(z), .Y(n5));
  XOR U6 (.A(n4), .B(z), .Y(n6));
  DFF inner_reg0 (.D(n1), .CK(n8), .Q(\gadget/inner[0] ));
  DFF inner_reg1 (.D(n2), .CK(n8), .Q(\gadget/inner[1] ), .QN());
  DFFR crossed_reg0 (.D(n5), .CK(n9), .RN(rst_n), .Q(crossed[0]));
  DFFR crossed_reg1 (.D(n6), .CK(n9), .RN(rst_n), .Q(crossed[1]));
  XOR U7 (.A(\gadget/inner[0] ), .B(crossed[0]), .Y(y[0]));
  XOR U8 (.A(\gadget/inner[1] ), .B(crossed[1]), .Y(y[1]));
endmodule
