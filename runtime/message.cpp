#include "runtime/message.hpp"

#include "runtime/counters.hpp"
#include "runtime/tile_interface.hpp"

namespace tilery::runtime {
namespace {

void deliver(void* argument) {
  std::unique_ptr<Message> message(static_cast<Message*>(argument));
  if (message->event) {
    message->event->start = tile_on(message->tiling->handle(message->index), host_node).message_start;
    message->event->end = trace_clock();
    record(std::move(*message->event));
  }
  const std::shared_ptr<Call> call = message->call;
  message.reset();
  call->arrive();
}

}  // namespace

void post(Network& network, Message message) {
  Handle tile = message.tiling->handle(message.index);
  const Index size = bytes(message.tiling->window(message.index));
  if (message.outgoing) counters().bytes_sent += size;
  if (tracing()) {
    const char* verb = message.outgoing ? "send" : "receive";
    message.event = std::make_unique<TraceEvent>(TraceEvent{.category = verb,
                                                            .name = verb,
                                                            .lane = message.outgoing ? Lane::send : Lane::receive,
                                                            .bytes = size,
                                                            .peer = message.peer,
                                                            .tag = message.tag});
    trace_node(*message.event);
    trace_use(*message.event, tile, message.outgoing, !message.outgoing);
  }
  auto* posted = new Message(std::move(message));
  posted->call->expect();
  if (posted->outgoing) {
    network.send(tile, posted->peer, posted->tag, posted->urgent, deliver, posted);
  } else {
    network.receive(tile, posted->peer, posted->tag, deliver, posted);
  }
}

}  // namespace tilery::runtime
