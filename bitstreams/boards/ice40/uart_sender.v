// 8N1, at 32 clocks a bit. It takes `data` in a cycle in which `send` and `ready` are high.
module uart_sender (
    input        clk,
    input        send,
    input  [7:0] data,
    output       ready,
    output       line
);
  reg [8:0] low = 0, ticks = 0;
  assign ready = ticks == 0;
  assign line = !low[0];

  always @(posedge clk) begin
    if (ready && send) low <= {~data, 1'b1};
    else if (ticks[4:0] == 0) low <= low >> 1;
    if (ticks == 10 * 32 - 1) ticks <= 0;
    else if (!ready || send) ticks <= ticks + 9'd1;
  end
endmodule
