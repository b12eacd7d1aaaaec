// One share of Pyjamask's key schedule. Row 0 has the top bits.
module pyjamask_key #(
    parameter CONSTANTS = 1  // they go into one share only
) (
    input          clk,
    input          start,
    input          round_done,
    input  [  3:0] number,      // of the round, from 0
    input  [127:0] key,
    output [127:0] round_key    // the one to add next
);
  reg [31:0] k0, k1, k2, k3;
  wire [31:0] upper = k0 ^ k1, lower = k2 ^ k3;
  wire [31:0] t0;
  wire [31:0] t1 = k0 ^ lower, t2 = upper ^ k3, t3 = upper ^ k2;
  pyjamask_circulant #(32'hb881_b9ca, 3) mix (k1 ^ lower, t0);

  wire [127:0] constants = {28'h8, number, 32'h0000_6a00, 32'h003f_0000, 32'h2400_0000};
  wire [127:0] turned = {t0, t1[7:0], t1[31:8], t2[14:0], t2[31:15], t3[17:0], t3[31:18]};
  assign round_key = start ? key : turned ^ (CONSTANTS != 0 ? constants : 0);
  always @(posedge clk) if (start || round_done) {k0, k1, k2, k3} <= round_key;
endmodule
