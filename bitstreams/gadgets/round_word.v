// One word of round_loop's state, with all its shares. It clears unless it loads, shifts or waits.
module round_word #(
    parameter WIDTH  = 8,
    parameter SERIAL = 0,
    parameter WAITS  = 0
) (
    input                  clk,
    input                  load,
    input                  shift,
    input                  waiting,
    input                  round_done,
    input      [WIDTH-1:0] next,
    input      [WIDTH-1:0] shifted,
    output reg [WIDTH-1:0] held,
    output     [WIDTH-1:0] substituted
);
  always @(posedge clk)
    held <= next & {WIDTH{load}}
        | shifted & {WIDTH{SERIAL != 0 && shift}}
        | held & {WIDTH{WAITS != 0 && waiting}};

  // The linear layer rests until all its inputs are right.
  assign substituted = shifted & {WIDTH{SERIAL == 0 && WAITS == 0 || round_done}};
endmodule
