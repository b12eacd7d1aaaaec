// WORDS uniform words mod 127 for each of CYCLES cycles.
//
// Drawing again after the spare code takes an unknown time, so all are drawn into memory before it is `ready`.
module masks_mod_127 #(
    parameter WORDS = 2,
    parameter CYCLES = 16,
    parameter ZERO_CODE = 127
) (
    input                    clk,
    input                    restart,
    input                    take,
    input      [       79:0] seed,
    input      [       31:0] run,
    output reg               ready = 0,
    output reg [7*WORDS-1:0] row         // from the cycle after `take`
);
  localparam [6:0] SPARE_CODE = ZERO_CODE == 127 ? 0 : 127;
  localparam BITS = $clog2(CYCLES);
  localparam integer LAST = CYCLES - 1;

  wire warm, last_word;
  wire [6:0] word;
  mask_source #(7) source (clk, restart, !ready, seed, run, warm, word);
  wire accepted = warm && !ready && word != SPARE_CODE;
  counter #(WORDS) words (clk, restart, accepted, last_word);

  (* no_rw_check *) reg [7*WORDS-1:0] pool[0:CYCLES-1];
  reg [7*WORDS-1:0] gathered;
  reg [BITS-1:0] place = 0;
  wire [7*WORDS+6:0] shifted = {word, gathered};
  wire stores = accepted && last_word, at_end = place == LAST[BITS-1:0], unused = &shifted[6:0];

  always @(posedge clk) begin
    if (accepted) gathered <= shifted[7*WORDS+6:7];
    if (stores) pool[place] <= shifted[7*WORDS+6:7];
    if (take) row <= pool[place];
    if (stores || take) place <= at_end ? 0 : place + 1'b1;
    if (stores && at_end) ready <= 1;
    if (restart) {ready, place} <= 0;
  end
endmodule
