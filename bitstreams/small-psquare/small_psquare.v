`include "masking.vh"
`include "small_psquare.vh"

// small-pSquare encryption: a loop with two register stages, or one if it is unmasked.
//
// Raise `start` for one cycle with the plaintext on its port. A masked core takes a second block in
// the very next cycle. The key and tweak serve both, and stay on their ports until `done`. A stage
// without a block holds zeros. Word 0 has the lowest bits of each share; shares are in 1..127.
module small_psquare #(
    parameter SHARES = 2,
    parameter TAU = 1,
    parameter HALF_ROUND = 0  // one F in place of two, and two passes a round
) (
    input                                                 clk,
    input                                                 rst,
    input                                                 start,
    input  [                              112*SHARES-1:0] plaintext,
    input  [                              112*SHARES-1:0] key,
    input  [                 (TAU > 0 ? 112*TAU : 1)-1:0] tweak,
    input  [(2-HALF_ROUND)*6*`SQUARE_RANDOM(SHARES)-1:0] random,
    output [                              112*SHARES-1:0] ciphertext,
    output                                                done
);
  localparam CYCLES = `SQUARE_CYCLES(SHARES), RANDOM = 6 * `SQUARE_RANDOM(SHARES);
  localparam UNITS = 2 - HALF_ROUND, STAGES = 1 + CYCLES;
  localparam [6:0] ROUNDS = `PSQUARE_ROUNDS(TAU);

  // Control, for the block that is entering the loop. It moves on once every stage has had its turn.
  reg busy, late_slot, second_pass;
  reg [6:0] round;
  reg [63:0] pi;
  reg [STAGES-1:0] valid;
  wire returning = valid[STAGES-1];
  wire finished = round == ROUNDS;
  wire entering = start || returning && !finished;
  wire pass_ends = (start || busy) && (STAGES == 1 || late_slot);
  wire step_begins = round[1:0] == 0 && !second_pass;
  wire keyed = (start || returning) && step_begins;
  assign done = returning && finished;

  always @(posedge clk) begin
    if (rst || finished && pass_ends) begin
      {busy, late_slot, second_pass, round} <= 0;
      pi <= `PSQUARE_PI;
    end else if (start || busy) begin
      {busy, late_slot} <= {1'b1, !pass_ends};
      if (pass_ends) second_pass <= HALF_ROUND != 0 && !second_pass;
      if (pass_ends && (HALF_ROUND == 0 || second_pass)) {round, pi} <= {round + 7'd1, pi[62:0], pi[63]};
    end
    valid <= rst ? 0 : {{CYCLES{valid[0]}}, entering};
  end

  // Labels for the manifest: the first layer has its inputs, has its outputs; a round is complete.
  (* keep *) wire squared = CYCLES == 0 ? entering : valid[0];
  (* keep *) wire round_done = returning && !second_pass;
  wire unused_labels = &{squared, round_done};

  wire [111:0] tweak_words;
  if (TAU == 0) begin : no_tweak
    wire unused = &{tweak, tweak_words};
    assign tweak_words = 0;
  end else begin : tweaked
    small_psquare_tweak #(TAU) schedule (clk, round == 0, pass_ends && step_begins, tweak, tweak_words);
  end

  // Which half the block in each stage is at. The second half reads words 6..9 and adds to 10..13.
  wire [2:0] second;
  assign second[0] = HALF_ROUND != 0 && second_pass;
  delay #(1, CYCLES * HALF_ROUND) half_in_first_stage (clk, second[0], second[1]);
  delay #(1, CYCLES * HALF_ROUND) half_in_second_stage (clk, second[1], second[2]);

  wire [27:0] constants = `PSQUARE_CONSTANTS(pi);
  wire [28*SHARES-1:0] x[0:UNITS-1], x_held[0:UNITS-1], y[0:UNITS-1];
  genvar u, s, w;
  for (u = 0; u < UNITS; u = u + 1) begin : unit
    wire [13:0] chosen = second[0] ? constants[27:14] : constants[14*u+:14];
    small_psquare_f #(SHARES) f (clk, x[u], x_held[u], chosen, random[RANDOM*u+:RANDOM], y[u]);
  end

  for (s = 0; s < SHARES; s = s + 1) begin : share
    wire [111:0] state, stage1, stage2, added, feedback;
    wire [111:0] incoming = plaintext[112*s+:112] & {112{start}} | feedback & {112{returning}};
    wire [111:0] round_key = key[112*s+:112] & {112{keyed}};
    assign ciphertext[112*s+:112] = state;

    for (w = 0; w < 16; w = w + 1) begin : word
      if (s == 0 && TAU > 0) begin : with_tweak
        wire [6:0] tweak_word = tweak_words[7*w+:7] & {7{keyed}};
        f127_sum #(3) add ({incoming[7*w+:7], round_key[7*w+:7], tweak_word}, state[7*w+:7]);
      end else begin : without_tweak
        f127_sum add ({incoming[7*w+:7], round_key[7*w+:7]}, state[7*w+:7]);
      end

      localparam RIGHT = HALF_ROUND != 0 ? 10 : 12;
      if (w >= 4 && w < 8) begin : left
        wire [6:0] from_f = y[0][28*s+7*(w-4)+:7] & {7{!second[2]}};
        f127_sum add ({stage2[7*w+:7], from_f}, added[7*w+:7]);
      end else if (w >= RIGHT && w < RIGHT + 4) begin : right
        wire [6:0] from_f = y[UNITS-1][28*s+7*(w-RIGHT)+:7] & {7{HALF_ROUND == 0 || second[2]}};
        f127_sum add ({stage2[7*w+:7], from_f}, added[7*w+:7]);
      end else begin : kept
        assign added[7*w+:7] = stage2[7*w+:7];
      end
    end

    for (u = 0; u < UNITS; u = u + 1) begin : branch
      assign x[u][28*s+:28] = second[0] ? state[42+:28] : state[56*u+:28];
      assign x_held[u][28*s+:28] = second[1] ? stage1[42+:28] : stage1[56*u+:28];
    end

    localparam TURN = 14 * UNITS;
    delay #(112, CYCLES) first_stage (clk, state, stage1);
    delay #(112, CYCLES) second_stage (clk, stage1, stage2);
    delay #(112, 1 - CYCLES) unmasked_stage (clk, {added[TURN-1:0], added[111:TURN]}, feedback);
  end
endmodule
