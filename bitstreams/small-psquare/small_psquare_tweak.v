// The tweak schedule of small-pSquare. It is public, and only moves bits. Two tweaks take turns.
module small_psquare_tweak #(
    parameter TAU = 1
) (
    input                clk,
    input                first,  // the first addition takes the tweak straight from its port
    input                step,
    input  [112*TAU-1:0] tweak,
    output [      111:0] current
);
  // One hex digit for each word or bit, with number 0 on the right.
  localparam [63:0] WORD_FROM = 64'h0b1a_3864_2e7c_fd59;
  localparam [27:0] BIT_TO = 28'h261_4035;

  reg  [112*TAU-1:0] held;
  wire [112*TAU-1:0] tweaks = first ? tweak : held;
  assign current = tweaks[111:0];

  wire [111:0] updated;
  genvar w, k;
  for (w = 0; w < 16; w = w + 1) begin : word
    for (k = 0; k < 7; k = k + 1) begin : place
      localparam integer TO = {28'd0, BIT_TO[4*k+:4]};
      assign updated[7*w+TO] = current[7*WORD_FROM[4*w+:4]+(k+21-w)%7];
    end
  end

  if (TAU == 1) begin : one
    always @(posedge clk) if (step) held <= updated;
  end else begin : two
    always @(posedge clk) if (step) held <= {updated, tweaks[223:112]};
  end
endmodule
