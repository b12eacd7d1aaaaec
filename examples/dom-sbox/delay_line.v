// Keeps one share of a value in step with the pipeline. CYCLES is at least 2.
module delay_line #(
    parameter BITS = 8,
    parameter CYCLES = 2
) (
    input  wire            clk,
    input  wire [BITS-1:0] in,
    output wire [BITS-1:0] out
);
    reg [BITS*CYCLES-1:0] stages;
    always @(posedge clk) stages <= {stages[BITS*(CYCLES-1)-1:0], in};
    assign out = stages[BITS*CYCLES-1 -: BITS];
endmodule
