// The state and control of a cipher whose round is a layer of S-boxes and then a linear layer.
//
// A round has WORDS / SBOXES passes. In each, the lowest words stay on the S-boxes for CYCLES + 1 cycles,
// so that these need no registers but their gadgets'; then the state shifts down and takes in the results.
// The cipher turns `substituted` into `next`, which is loaded at `start` and at the end of each round.
module round_loop #(
    parameter SHARES = 2,
    parameter BITS = 4,
    parameter WORDS = 32,
    parameter SBOXES = 32,  // a divisor of WORDS
    parameter CYCLES = 2    // of an S-box
) (
    input                               clk,
    input                               rst,
    input                               start,
    input      [                   5:0] rounds,
    // Share after share, with word 0 lowest in each.
    input      [ BITS*WORDS*SHARES-1:0] next,
    output     [ BITS*WORDS*SHARES-1:0] substituted,
    // S-box after S-box, with each bit's shares side by side, as the gadgets take them.
    output     [BITS*SBOXES*SHARES-1:0] x,
    input      [BITS*SBOXES*SHARES-1:0] y,
    output reg [                   5:0] round,       // from 1; 0 while it is idle or starts
    output                              round_done,
    output                              done
);
  localparam WIDTH = BITS * SHARES, PASSES = WORDS / SBOXES;

  wire pass_done, last_cycle, last_pass;
  wire busy = round != 0;
  counter #(CYCLES + 1) cycles (clk, rst, busy, last_cycle);
  counter #(PASSES) passes (clk, rst, pass_done, last_pass);
  assign pass_done = busy && last_cycle;
  assign round_done = pass_done && last_pass;
  assign done = round_done && round == rounds;

  wire load = start || round_done && !done;
  always @(posedge clk) round <= rst || done ? 0 : round + {5'd0, load};

  wire [WIDTH*WORDS-1:0] loaded, state, shifted, results;
  assign {shifted, x} = {y, state};
  transpose #(SHARES, BITS * WORDS) by_bit (next, loaded);
  transpose #(BITS * WORDS, SHARES) by_share (results, substituted);

  wire shift = pass_done && !last_pass, waiting = busy && !last_cycle;
  genvar w;
  for (w = 0; w < WORDS; w = w + 1) begin : word
    round_word #(WIDTH, PASSES > 1, CYCLES > 0) register (
        clk, load, shift, waiting, round_done,
        loaded[WIDTH*w+:WIDTH], shifted[WIDTH*w+:WIDTH], state[WIDTH*w+:WIDTH], results[WIDTH*w+:WIDTH]
    );
  end
endmodule
