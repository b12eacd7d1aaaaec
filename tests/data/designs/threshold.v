// The AND of two nibbles in three shares, without a clock. Each output share lacks one share of the inputs.
module threshold (input [11:0] a, b, output [11:0] c);
  genvar i;
  for (i = 0; i < 4; i = i + 1) begin : lane
    wire [2:0] x = a[3*i+:3], y = b[3*i+:3];
    assign c[3*i+0] = x[1] & y[1] ^ x[1] & y[2] ^ x[2] & y[1];
    assign c[3*i+1] = x[2] & y[2] ^ x[2] & y[0] ^ x[0] & y[2];
    assign c[3*i+2] = x[0] & y[0] ^ x[0] & y[1] ^ x[1] & y[0];
  end
endmodule
