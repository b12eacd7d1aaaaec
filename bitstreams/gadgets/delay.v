// CYCLES registers in a row; with none, a wire.
module delay #(
    parameter WIDTH  = 1,
    parameter CYCLES = 1
) (
    input              clk,
    input  [WIDTH-1:0] d,
    output [WIDTH-1:0] q
);
  if (CYCLES == 0) begin : none
    wire unused_clk = clk;
    assign q = d;
  end else begin : chain
    reg  [    WIDTH*CYCLES-1:0] stages;
    wire [WIDTH*(CYCLES+1)-1:0] taps = {stages, d};
    always @(posedge clk) stages <= taps[WIDTH*CYCLES-1:0];
    assign q = taps[WIDTH*CYCLES+:WIDTH];
  end
endmodule
