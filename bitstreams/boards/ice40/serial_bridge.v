// Turns the requests that ChipWhisperer's CW305 class sends over SimpleSerial 2.1 into register accesses.
//
// A request takes effect only once all of it has been checked. No reply leaves while the target is busy, so the
// line is quiet during a trace, and the answer to GO says that the result is there.
module serial_bridge (
    input             clk,
    input             rxd,
    output            txd,
    output     [15:0] address,
    output            write,
    output reg [ 7:0] write_data,
    input      [ 7:0] read_data,
    input             busy
);
  localparam [7:0] ACCESS = 8'h23, CONTROL = 8'h24, WRITE = "W", READ = "R", ECHO = "E", RESET = "r";
  localparam [2:0] UNKNOWN_COMMAND = 1, BAD_LENGTH = 4;
  localparam [7:0] AFTER_ADDRESS = 7;  // a place in a request

  wire valid, ended, ready;
  wire [7:0] data, position;
  wire [2:0] frame_status;
  frame_receiver receiver (clk, rxd, valid, data, position, ended, frame_status);

  localparam [3:0] IDLE = 0, FETCH = 1, STORE = 2, REPLY = 3, REPLY_SIZE = 4, REPLY_DATA = 5, REPLY_END = 6;
  localparam [3:0] ACK = 7, ACK_SIZE = 8, ACK_STATUS = 9, ACK_END = 10;
  reg [3:0] state = IDLE;
  reg [2:0] status = 0;
  reg is_access = 0, is_control = 0, writes = 0, reads = 0, echoes = 0, resets = 0, far = 0;
  reg [7:0] count = 0, cursor = 0;  // the bytes left to move, and the next one's place in the request
  reg [15:0] low_address = 0;
  (* no_rw_check *) reg [7:0] request[0:255];

  assign address = low_address | {far, 15'd0};
  assign write = state == STORE;
  wire fits = writes ? count != 0 && position > AFTER_ADDRESS
      : reads ? count != 0 && count < 250 && position == 9 : position == 8;
  wire [2:0] verdict = frame_status != 0 ? frame_status
      : !(writes || reads || echoes) ? UNKNOWN_COMMAND : fits ? 0 : BAD_LENGTH;

  reg [7:0] answer;
  always @*
    case (state)
      REPLY: answer = ACCESS;
      REPLY_SIZE: answer = count;
      REPLY_DATA: answer = echoes ? write_data : read_data;
      ACK: answer = "e";
      ACK_SIZE: answer = 1;
      ACK_STATUS: answer = {5'd0, status};
      default: answer = 0;
    endcase
  wire answering = state >= REPLY && !busy, closing = state == REPLY_END || state == ACK_END;
  frame_sender sender (clk, answering && !closing, answering && closing, answer, ready, txd);
  wire moves = write || state == REPLY_DATA && answering && ready;

  always @(posedge clk) begin
    if (valid) request[position] <= data;
    write_data <= request[cursor+{7'd0, moves}];
    if (valid)
      case (position)
        0: {is_access, is_control} <= {data == ACCESS, data == CONTROL};
        1: begin
          {writes, reads, echoes} <= {data == WRITE, data == READ, data == ECHO} & {3{is_access}};
          resets <= is_control && data == RESET;
        end
        2: count <= echoes ? 8'd4 : data - 8'd4;
        3: low_address[7:0] <= data;
        4: {far, low_address[15:8]} <= {1'b0, data};
        5, 6: if (data != 0) far <= 1;
        AFTER_ADDRESS: if (reads) count <= data;
        default: ;
      endcase
    if (moves) {count, cursor, low_address} <= {count - 8'd1, cursor + 8'd1, low_address + 16'd1};

    case (state)
      // Every request leaves the bridge as it found it, so a reset has nothing to do.
      IDLE:
      if (ended && !(resets && frame_status == 0)) begin
        {status, cursor} <= {verdict, echoes ? 8'd3 : AFTER_ADDRESS};
        state <= verdict != 0 ? ACK : writes ? FETCH : REPLY;
      end
      FETCH: state <= STORE;
      STORE: if (count == 1) state <= ACK;
      default:
      if (answering && ready && (state != REPLY_DATA || count == 1)) state <= state == ACK_END ? IDLE : state + 4'd1;
    endcase
  end
endmodule
