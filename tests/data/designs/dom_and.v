// Two-share domain-oriented AND of WIDTH pairs of bits. It takes one cycle.
module dom_and #(parameter WIDTH = 1) (
    input clk,
    input [WIDTH-1:0] a0, a1, b0, b1, z,
    output [WIDTH-1:0] y0, y1
);
  reg [WIDTH-1:0] inner0, inner1, cross0, cross1;
  always @(posedge clk) begin
    inner0 <= a0 & b0;
    inner1 <= a1 & b1;
    cross0 <= a0 & b1 ^ z;
    cross1 <= a1 & b0 ^ z;
  end
  assign y0 = inner0 ^ cross0;
  assign y1 = inner1 ^ cross1;
endmodule
