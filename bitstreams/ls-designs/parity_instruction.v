// The custom instruction of Cruz et al., "Efficient and secure software implementations of Fantomas",
// section 6.2, with the ports of a combinational Nios II instruction.
//
// It cuts dataa AND datab into chunks of 2, 4, 8 or 16 bits for n from 0 to 3, or else leaves it whole. Each
// chunk's parity goes to its lowest bit, and all other bits are 0. With n = 3, that is one bit of two L-boxes.
module parity_instruction (
    input  [31:0] dataa,
    input  [31:0] datab,
    input  [ 2:0] n,
    output [31:0] result
);
  wire [4:0] chosen = n[2] ? 5'b10000 : 5'd1 << n[1:0];

  reg [31:0] folded, parities;
  integer level, at;
  always @* begin
    {folded, parities} = {dataa & datab, 32'd0};
    for (level = 0; level < 5; level = level + 1)
      for (at = 0; at < 32; at = at + (2 << level)) begin
        folded[at]   = folded[at] ^ folded[at+(1<<level)];
        parities[at] = parities[at] | folded[at] & chosen[level];
      end
  end
  assign result = parities;
endmodule
