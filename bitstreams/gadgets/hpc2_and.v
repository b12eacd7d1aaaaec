`include "masking.vh"

// c = a AND b, two cycles later: HPC2 (Cassiers et al., 2021), with all inputs in the same cycle.
// Glitch-robust PINI.
module hpc2_and #(
    parameter SHARES = 2
) (
    input                             clk,
    input  [              SHARES-1:0] a,
    input  [              SHARES-1:0] b,
    input  [`HPC2_RANDOM(SHARES)-1:0] random,
    output [              SHARES-1:0] c
);
  genvar i, j;
  if (SHARES == 1) begin : unmasked
    wire unused = &{clk, random};
    assign c = a & b;
  end

  for (i = 0; SHARES > 1 && i < SHARES; i = i + 1) begin : share
    reg a_held, own, own_held;
    always @(posedge clk) begin
      a_held <= a[i];
      own <= a[i] & b[i];
      own_held <= own;
    end

    wire [SHARES-1:0] terms;
    assign terms[i] = own_held;
    for (j = 0; j < SHARES; j = j + 1) begin : other
      if (j != i) begin : pair
        wire r = random[`PAIR(i, j)];
        // The two halves need registers of their own, or a glitch would cancel r and show b[j].
        reg blinded, product, correction, correction_held;
        always @(posedge clk) begin
          blinded <= b[j] ^ r;
          product <= a_held & blinded;
          correction <= ~a[i] & r;
          correction_held <= correction;
        end
        assign terms[j] = product ^ correction_held;
      end
    end
    assign c[i] = ^terms;
  end
endmodule
