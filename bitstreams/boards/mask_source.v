// Trivium, started afresh for each run, and past its warm-up once it is `ready`.
//
// The seed is its key. Its IV has the run's number in the low 32 bits, and the lane's above them.
module mask_source #(
    parameter WIDTH = 8
) (
    input              clk,
    input              restart,
    input              take,
    input  [     79:0] seed,
    input  [     31:0] run,
    output             ready,
    output [WIDTH-1:0] bits
);
  // Lanes keep the logic shallow.
  localparam LANES = (WIDTH + 255) / 256, EACH = (WIDTH + LANES - 1) / LANES;
  localparam integer WARM_UP = (1152 + EACH - 1) / EACH;

  reg [10:0] steps = 0;
  assign ready = steps == WARM_UP[10:0];
  always @(posedge clk) steps <= restart ? 11'd0 : steps + {10'd0, !ready};

  wire [LANES*EACH-1:0] streams;
  wire unused = &streams;
  assign bits = streams[WIDTH-1:0];
  genvar n;
  for (n = 0; n < LANES; n = n + 1) begin : lane
    localparam [31:0] NUMBER = n;
    trivium #(EACH) cipher (clk, restart, !ready || take, seed, {16'd0, NUMBER, run}, streams[EACH*n+:EACH]);
  end
endmodule
