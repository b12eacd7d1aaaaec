// Counts steps from 0 to COUNT - 1, and round again.
module counter #(
    parameter COUNT = 2
) (
    input  clk,
    input  clear,
    input  step,
    output last
);
  if (COUNT == 1) begin : always_last
    wire unused = &{clk, clear, step};
    assign last = 1;
  end else begin : counting
    localparam BITS = $clog2(COUNT);
    localparam integer LAST = COUNT - 1;
    reg [BITS-1:0] count;
    assign last = count == LAST[BITS-1:0];
    always @(posedge clk)
      if (clear || step && last) count <= 0;
      else if (step) count <= count + 1'b1;
  end
endmodule
