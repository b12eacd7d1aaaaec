`include "masking.vh"

// COUNT separate HPC3 gadgets. Each bit's shares lie side by side.
module hpc3_ands #(
    parameter SHARES = 2,
    parameter COUNT  = 1
) (
    input                                   clk,
    input  [              COUNT*SHARES-1:0] a,
    input  [              COUNT*SHARES-1:0] b,
    input  [COUNT*`HPC3_RANDOM(SHARES)-1:0] random,
    output [              COUNT*SHARES-1:0] c
);
  localparam RANDOM = `HPC3_RANDOM(SHARES);
  genvar k;
  for (k = 0; k < COUNT; k = k + 1) begin : place
    hpc3_and #(SHARES) gadget (
        clk, a[SHARES*k+:SHARES], b[SHARES*k+:SHARES], random[RANDOM*k+:RANDOM], c[SHARES*k+:SHARES]
    );
  end
endmodule
