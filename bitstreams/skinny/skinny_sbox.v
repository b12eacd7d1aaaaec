`include "masking.vh"

// The S-box of SKINNY-128, fully pipelined: four levels of HPC2 gadgets.
module skinny_sbox #(
    parameter SHARES = 2
) (
    input                               clk,
    input  [              8*SHARES-1:0] x,
    input  [8*`HPC2_RANDOM(SHARES)-1:0] random,
    output [              8*SHARES-1:0] y
);
  localparam RANDOM = `HPC2_RANDOM(SHARES);
  localparam [SHARES-1:0] NOT = 1;  // flips share 0 alone

  // At one of the levels, each bit gets the NOR of two others added. One digit a bit, bit 0 on the right.
  localparam [31:0] LEVEL = 32'h3121_3421, A = 32'h5247_5103, B = 32'h6106_4732;
  localparam [31:0] OUTPUT_FROM = 32'h5403_1672;

  // Here a bit's shares lie side by side, as the gadgets take them.
  wire [8*SHARES-1:0] first, last;
  genvar n, k, s;
  for (k = 0; k < 8; k = k + 1) begin : regroup
    for (s = 0; s < SHARES; s = s + 1) begin : share
      assign first[SHARES*k+s] = x[8*s+k];
      assign y[8*s+k] = last[SHARES*OUTPUT_FROM[4*k+:4]+s];
    end
  end

  for (n = 1; n <= 4; n = n + 1) begin : level
    wire [8*SHARES-1:0] in, held, out;
    if (n == 1) begin : from_port
      assign in = first;
    end else begin : from_level
      assign in = level[n-1].out;
    end
    delay #(8 * SHARES, `HPC2_CYCLES(SHARES)) hold (clk, in, held);

    for (k = 0; k < 8; k = k + 1) begin : place
      if (LEVEL[4*k+:4] == n) begin : changed
        wire [SHARES-1:0] a = in[SHARES*A[4*k+:4]+:SHARES], b = in[SHARES*B[4*k+:4]+:SHARES];
        wire [SHARES-1:0] neither;
        hpc2_and #(SHARES) gadget (clk, a ^ NOT, b ^ NOT, random[RANDOM*k+:RANDOM], neither);
        assign out[SHARES*k+:SHARES] = held[SHARES*k+:SHARES] ^ neither;
      end else begin : kept
        assign out[SHARES*k+:SHARES] = held[SHARES*k+:SHARES];
      end
    end
  end
  assign last = level[4].out;
endmodule
