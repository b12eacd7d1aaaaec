`include "masking.vh"

// One AND gadget on its own. After the key is added, bytes (a, b, c) become (a, b, c + a[0] AND b[0]).
module and_alone #(
    parameter SHARES = 2,
    parameter HPC = 2
) (
    input                                                               clk,
    input                                                               rst,
    input                                                               start,
    input  [                                             24*SHARES-1:0] plaintext,
    input  [                                             24*SHARES-1:0] key,
    input  [(HPC == 2 ? `HPC2_RANDOM(SHARES) : `HPC3_RANDOM(SHARES))-1:0] random,
    output [                                             24*SHARES-1:0] ciphertext,
    output                                                              done
);
  localparam CYCLES = HPC == 2 ? `HPC2_CYCLES(SHARES) : `HPC3_CYCLES(SHARES);

  // The gadget sees the shares for one cycle, and zeros before and after.
  wire [24*SHARES-1:0] x = plaintext ^ key;
  wire [SHARES-1:0] a, b, product;
  genvar s;
  for (s = 0; s < SHARES; s = s + 1) begin : share
    assign {a[s], b[s]} = {x[24*s], x[24*s+8]} & {2{start}};
    assign ciphertext[24*s+:24] = x[24*s+:24] ^ {7'd0, product[s], 16'd0};
  end

  if (HPC == 2) begin : hpc2
    hpc2_and #(SHARES) gadget (clk, a, b, random, product);
  end else begin : hpc3
    hpc3_and #(SHARES) gadget (clk, a, b, random, product);
  end
  delay #(1, CYCLES) finish (clk, start && !rst, done);
endmodule
