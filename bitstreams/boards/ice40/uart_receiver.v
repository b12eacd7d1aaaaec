// 8N1, at 32 clocks a bit: 230,400 baud from 7.37 MHz.
module uart_receiver (
    input            clk,
    input            line,
    output reg       received = 0,  // for one cycle
    output reg [7:0] data = 0
);
  reg [1:0] low = 0;  // the line comes from another clock
  reg [8:0] ticks = 0;  // since the start bit began; 0 while it waits for one
  wire middle = ticks[4:0] == 15, in_start = ticks[8:5] == 0, in_stop = ticks[8:5] == 9;

  always @(posedge clk) begin
    low <= {low[0], !line};
    received <= middle && in_stop && !low[1];
    if (middle && !in_stop) data <= {!low[1], data[7:1]};
    if (middle && (in_stop || in_start && !low[1])) ticks <= 0;
    else if (ticks != 0 || low[1]) ticks <= ticks + 9'd1;
  end
endmodule
