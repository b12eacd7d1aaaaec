// Takes 16 bytes of key and 16 of text over one bus, and gives their AND the same way, from `valid` on.
module serial (
    input clk, rst_n, load_key, load_text, go,
    input [7:0] in0, in1, fresh,
    output valid,
    output [15:0] out
);
  reg [127:0] key0, key1, text0, text1;
  reg [5:0] count;
  wire working = count != 0;
  wire [7:0] y0, y1;
  dom_and #(8) gadget (clk, text0[7:0], text1[7:0], key0[7:0], key1[7:0], fresh, y0, y1);
  always @(posedge clk or negedge rst_n)
    if (!rst_n) count <= 0;
    else if (go || working) count <= count + 1;
  always @(posedge clk) begin
    if (!rst_n) {key0, key1, text0, text1} <= 0;
    if (load_key || working) {key0, key1} <= {in0, key0[127:8], in1, key1[127:8]};
    if (load_text) {text0, text1} <= {in0, text0[127:8], in1, text1[127:8]};
    if (working) {text0, text1} <= {y0, text0[127:8], y1, text1[127:8]};
  end
  assign valid = count == 18;
  assign out = {text1[7:0], text0[7:0]};
endmodule
