// Wiring only: the words in the opposite order. It turns a port's bytes into a big-endian number, and back.
module reverse #(
    parameter WORDS = 16,
    parameter BITS  = 8
) (
    input  [BITS*WORDS-1:0] in,
    output [BITS*WORDS-1:0] out
);
  genvar w;
  for (w = 0; w < WORDS; w = w + 1) begin : word
    assign out[BITS*w+:BITS] = in[BITS*(WORDS-1-w)+:BITS];
  end
endmodule
