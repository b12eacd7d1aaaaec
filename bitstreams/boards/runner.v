`include "design.vh"

// One run of the core, driven as the simulated scope drives it: masks first, then the reset ends, and the start and
// the inputs come with the trigger.
module runner (
    input                               clk,
    input                               go,
    input                               reseeded,   // the next run is number 0
    input                               masks_off,
    input      [                  79:0] seed,
    input      [     8*`TEXT_BYTES-1:0] text,
    input      [      8*`KEY_BYTES-1:0] key,
    input      [    8*`TWEAK_BYTES-1:0] tweak,
    output reg [   8*`RESULT_BYTES-1:0] result = 0,
    output reg [                  31:0] run = 0,
    output reg                          running = 0,
    output                              finishing,
    output reg                          trigger = 0
);
  // The masks go on after the end, so that no share drains through a gadget without them.
  localparam integer DRAIN = 16, START = `RESET_CYCLES + 1, DONE = START + `LATENCY;
  localparam integer END = DONE + 2, LAST = END + DRAIN;
  localparam BITS = $clog2(LAST + 1);

  reg [BITS-1:0] cycle = 0;
  reg start = 0, done = 0, taken = 0;
  reg [`RANDOM_BITS-1:0] random = 0;
  wire ready;
  wire restart = go && !running, take = running && ready;
  wire starting = cycle == START[BITS-1:0], ending = cycle == END[BITS-1:0];
  assign finishing = cycle == LAST[BITS-1:0];

  wire [`RANDOM_BITS-1:0] drawn;
  if (`MOD_127) begin : prime
    masks_mod_127 #(`RANDOM_BITS / 7, LAST + 1, `ZERO_CODE) masks (clk, restart, take, seed, run, ready, drawn);
  end else begin : boolean
    mask_source #(`RANDOM_BITS) masks (clk, restart, taken, seed, run, ready, drawn);
  end

  wire [8*`RESULT_BYTES-1:0] output_now;
  screened_core core (clk, trigger, start, text, key, tweak, random, output_now);

  always @(posedge clk) begin
    if (restart || finishing) running <= restart;
    if (take) cycle <= finishing ? 0 : cycle + 1'b1;
    if (reseeded) run <= 0;
    else if (restart) run <= run + 1;
    // Through a register, since a glitch of the generator would show more than one of its bits.
    taken <= take;
    random <= taken && !masks_off ? drawn : 0;
    {start, done} <= {starting, cycle == DONE[BITS-1:0]};
    trigger <= starting || trigger && !ending;
    if (restart) result <= 0;
    else if (done) result <= output_now;
  end
endmodule
