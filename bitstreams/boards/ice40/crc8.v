// One byte of SimpleSerial 2.1's CRC.
module crc8 (
    input      [7:0] crc,
    input      [7:0] data,
    output reg [7:0] next
);
  always @* begin
    next = crc ^ data;
    repeat (8) next = next << 1 ^ 8'h4d & {8{next[7]}};
  end
endmodule
