// a * b plus one or more words, mod 127, with the codes of f127_sum.
module f127_multiply_add #(
    parameter ADDENDS = 1
) (
    input  [          6:0] a,
    input  [          6:0] b,
    input  [7*ADDENDS-1:0] addends,
    output [          6:0] result
);
  wire [13:0] rotations = {a, a};
  wire [48:0] partial;
  genvar k;
  for (k = 0; k < 7; k = k + 1) begin : row
    assign partial[7*k+:7] = rotations[7-k+:7] & {7{b[k]}};
  end
  wire unused = rotations[0];

  f127_sum #(7 + ADDENDS) total ({addends, partial}, result);
endmodule
