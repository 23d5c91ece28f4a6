#pragma once

// The build includes this before each of the folder's sources, so that all of them see the same Asio.
#include <boost/asio/detail/config.hpp>

// Asio then takes its deadlines from epoll's own timeout. It would arm a timerfd for an absolute time, which
// libfaketime moves with the wall clock, so no timer would fire after a test had put the clock back.
#undef BOOST_ASIO_HAS_TIMERFD
