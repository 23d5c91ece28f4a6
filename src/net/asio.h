#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>

#include "callgate/net/address.h"

/// Asio stays within this folder, so that no other has to compile it.
namespace callgate::net {

namespace asio = boost::asio;
using Tcp = asio::ip::tcp;
using Local = asio::local::stream_protocol;
using ErrorCode = boost::system::error_code;
using Executor = asio::io_context::executor_type;

Tcp::endpoint to_endpoint(const Address& address);
Address to_address(const Tcp::endpoint& endpoint);

/// Keeps a socket from children, and gives it keep-alive probes and no send delay. Sockets that are accepted
/// from it have the same TCP options.
void tune_socket(int socket, const Address& address);

}  // namespace callgate::net
