`include "masking.vh"

// c = a AND b, one cycle later: HPC3 (Knichel and Moradi, 2022). Glitch-robust PINI.
module hpc3_and #(
    parameter SHARES = 2
) (
    input                             clk,
    input  [              SHARES-1:0] a,
    input  [              SHARES-1:0] b,
    input  [`HPC3_RANDOM(SHARES)-1:0] random,
    output [              SHARES-1:0] c
);
  genvar i, j;
  if (SHARES == 1) begin : unmasked
    wire unused = &{clk, random};
    assign c = a & b;
  end

  for (i = 0; SHARES > 1 && i < SHARES; i = i + 1) begin : share
    reg a_held, own;
    always @(posedge clk) begin
      a_held <= a[i];
      own <= a[i] & b[i];
    end

    wire [SHARES-1:0] terms;
    assign terms[i] = own;
    for (j = 0; j < SHARES; j = j + 1) begin : other
      if (j != i) begin : pair
        wire r = random[2*`PAIR(i, j)];
        wire s = random[2*`PAIR(i, j)+1];
        reg blinded, correction;
        always @(posedge clk) begin
          blinded <= b[j] ^ r;
          correction <= (~a[i] & r) ^ s;
        end
        assign terms[j] = (a_held & blinded) ^ correction;
      end
    end
    assign c[i] = ^terms;
  end
endmodule
