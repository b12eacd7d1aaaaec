`include "masking.vh"
`include "small_psquare.vh"

// small-pSquare encryption for small FPGAs, with one squaring. docs/hardware.md has the ports' convention.
//
// The state is four branches of four words. It only ever turns by a branch, and adds something to the one
// that comes round: nothing, a part of the key, or F of the branch before. F works in a register of its own.
module small_psquare_serial #(
    parameter SHARES = 2,
    parameter TAU = 1
) (
    input                                clk,
    input                                rst,
    input                                start,
    input  [             112*SHARES-1:0] plaintext,
    input  [             112*SHARES-1:0] key,
    input  [(TAU > 0 ? 112*TAU : 1)-1:0] tweak,
    input  [ `SQUARE_RANDOM(SHARES)-1:0] random,
    output [             112*SHARES-1:0] ciphertext,
    output                               done
);
  localparam [6:0] ROUNDS = `PSQUARE_ROUNDS(TAU);

  // One bit for each cycle of a key addition, and of an F: load, four of squaring, matrix, four more, add.
  reg [3:0] keying;
  reg [10:0] phase;
  reg second_half, round_done, keyed, finished;
  reg [6:0] round;
  reg [63:0] pi;
  wire loading = phase[0], mixing = phase[5], adding = phase[10];
  wire squaring = |{phase[9:6], phase[4:1]}, has_square = |{phase[9:7], phase[4:2]};
  wire step_done = round_done && round[1:0] == 3;
  assign done = finished;

  always @(posedge clk) begin
    keying <= {keying[2:0], start || step_done};
    phase <= {phase[9:0], keying[3] && round != ROUNDS || adding && !second_half || round_done && !step_done};
    {round_done, finished} <= {adding && second_half, keying[3] && round == ROUNDS};
    if (adding) second_half <= !second_half;
    if (round_done) {round, pi} <= {round + 7'd1, pi[62:0], pi[63]};
    if (keying[3]) keyed <= 1;
    if (rst || finished) begin
      {keying, phase, second_half, round_done, keyed, finished, round} <= 0;
      pi <= `PSQUARE_PI;
    end
  end

  function [27:0] branch_of(input [111:0] words, input [3:0] chosen);
    branch_of = words[27:0] & {28{chosen[0]}} | words[55:28] & {28{chosen[1]}}
        | words[83:56] & {28{chosen[2]}} | words[111:84] & {28{chosen[3]}};
  endfunction

  wire [111:0] tweak_words;
  if (TAU == 0) begin : no_tweak
    wire unused = &{tweak, keyed};
    assign tweak_words = 0;
  end else begin : tweaked
    small_psquare_tweak #(TAU) schedule (clk, !keyed, keying[3], tweak, tweak_words);
  end
  wire [27:0] constants = `PSQUARE_CONSTANTS(pi), tweak_branch = branch_of(tweak_words, keying);
  wire [13:0] pair = second_half ? constants[27:14] : constants[13:0];

  wire [7*SHARES-1:0] base, result, square;
  f127_square #(SHARES) gadget (clk, base, random, result);
  delay #(7 * SHARES, 1 - `SQUARE_CYCLES(SHARES)) unmasked_stage (clk, result, square);

  genvar s, w;
  for (s = 0; s < SHARES; s = s + 1) begin : share
    reg [111:0] state;
    reg [27:0] work;
    wire [27:0] mixed, sum;
    wire [27:0] fresh = loading ? state[27:0] : mixed;
    wire [6:0] top, squared_in;
    small_psquare_matrix matrix (work & {28{mixing}}, mixed);
    if (s == 0) begin : with_constant
      f127_sum add ({fresh[27:21], loading ? pair[6:0] : pair[13:7]}, top);
    end else begin : without_constant
      assign top = fresh[27:21];
    end

    // Turning four times, each word meets the square of the next.
    assign base[7*s+:7] = work[13:7];
    f127_sum add_square ({work[27:21], square[7*s+:7] & {7{has_square}}}, squared_in);
    always @(posedge clk)
      work <= {top, fresh[20:0]} & {28{loading || mixing}}
          | {work[6:0], squared_in, work[20:7]} & {28{squaring}};

    wire [27:0] addend = {work[20:0], work[27:21]} & {28{adding}} | branch_of(key[112*s+:112], keying);
    for (w = 0; w < 4; w = w + 1) begin : word
      if (s == 0 && TAU > 0) begin : with_tweak
        f127_sum #(3) add ({state[7*w+:7], addend[7*w+:7], tweak_branch[7*w+:7]}, sum[7*w+:7]);
      end else begin : without_tweak
        wire unused = &tweak_branch[7*w+:7];
        f127_sum add ({state[7*w+:7], addend[7*w+:7]}, sum[7*w+:7]);
      end
    end

    always @(posedge clk)
      if (start || finished) state <= plaintext[112*s+:112] & {112{start}};
      else if (|keying || loading || adding || round_done) state <= {sum, state[111:28]};
    assign ciphertext[112*s+:112] = state;
  end
endmodule
