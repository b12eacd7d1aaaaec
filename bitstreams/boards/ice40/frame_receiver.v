// Takes SimpleSerial 2.1 requests: it undoes the stuffing, and checks the CRC and the length.
module frame_receiver (
    input            clk,
    input            line,
    output           valid,     // for one cycle, with each byte of a request
    output     [7:0] data,
    output reg [7:0] position = 0,  // of that byte; 0 is the command's
    output           ended,     // for one cycle, with
    output     [2:0] status     // 0, or the error to answer with
);
  localparam [2:0] OK = 0, BAD_CRC = 2, BAD_LENGTH = 4, EARLY_ZERO = 5;

  wire received;
  wire [7:0] stuffed, next_crc;
  reg [7:0] to_next_zero = 0, crc = 0, length = 0;
  reg begun = 0;
  uart_receiver uart (clk, line, received, stuffed);
  crc8 check (crc, data, next_crc);

  wire is_end = received && stuffed == 0, is_distance = to_next_zero == 0;
  assign valid = received && !is_end && begun;
  assign data = is_distance ? 0 : stuffed;
  // The host sends bare zeros when it connects, and expects nothing for them.
  assign ended = is_end && begun;
  wire fits = length < 250 && position == length + 8'd4;
  assign status = !is_distance ? EARLY_ZERO : crc != 0 ? BAD_CRC : fits ? OK : BAD_LENGTH;

  always @(posedge clk) begin
    if (received) {begun, to_next_zero} <= {1'b1, (is_distance ? stuffed : to_next_zero) - 8'd1};
    if (valid) crc <= next_crc;
    if (valid && position == 2) length <= data;
    if (valid && position != 255) position <= position + 8'd1;
    if (is_end) {begun, to_next_zero, crc, position} <= 0;
  end
endmodule
