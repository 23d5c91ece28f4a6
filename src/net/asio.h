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

}  // namespace callgate::net
