// Registers 0 to 3 hold the text's shares, 4 to 7 the key's, and 8 to 11 their AND. A write to 12 starts
// it, and 13 reads as 1 once it has ended. 14 takes the gadget's masks.
module peripheral (
    input clk, rst, write,
    input [3:0] address,
    input [31:0] wdata,
    output [31:0] rdata
);
  reg [31:0] word[0:7], mask, more;
  reg done;
  reg [2:0] busy;
  wire [63:0] y0, y1;
  wire [63:0] gate = {64{busy[1] | done}};
  dom_and #(64) gadget (clk, {word[0], word[1]} & gate, {word[2], word[3]} & gate,
                        {word[4], word[5]} & gate, {word[6], word[7]} & gate, {mask, more}, y0, y1);
  always @(posedge clk) begin
    if (write && address < 8) word[address[2:0]] <= wdata;
    if (write && address == 14) {mask, more} <= {more, wdata};
    busy <= rst ? 0 : {busy[1:0], write && address == 12};
    done <= !rst && (done || busy[1]);
  end
  // A read takes a cycle, so that no glitch of the decoder passes from one share to the other.
  reg [4:0] chosen;
  always @(posedge clk) chosen <= {address == 13, address == 11, address == 10, address == 9, address == 8};
  assign rdata = y0[63:32] & {32{chosen[0]}} | y0[31:0] & {32{chosen[1]}}
      | y1[63:32] & {32{chosen[2]}} | y1[31:0] & {32{chosen[3]}} | (chosen[4] && busy == 0);
endmodule
