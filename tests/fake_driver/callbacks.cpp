// Callbacks and waits with a time limit, on a GPU that is slow, captured or broken.

#include <future>

#include "fake_driver/on_fake_driver.hpp"

namespace kerndock::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE_FIXTURE(OnFakeDriver, "a wait with a limit only asks, and says when the work is done") {
  Stream stream = Runtime(config).stream();
  fake.is_slow = true;
  stream.fill(stream.allocate<float>(4), 1);
  const Event filled = stream.event();
  CHECK(calls_in([&] { CHECK_FALSE(stream.synchronize_for(0s)); }) == Names{"cuStreamQuery"});
  CHECK(calls_in([&] { CHECK_FALSE(filled.synchronize_for(-1s)); }) == Names{"cuEventQuery"});
  CHECK_FALSE(stream.synchronize_for(2ms));
  CHECK_FALSE(filled.synchronize_for(2ms));
  finish_work();
  CHECK(stream.synchronize_for(0s));
  CHECK(filled.synchronize_for(0s));

  fake.sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
  CHECK_REFUSED(stream.synchronize_for(1h), device_fault, "a kernel crashed");
  CHECK_REFUSED(filled.synchronize_for(0s), device_fault, "a kernel crashed");
  CHECK_REFUSED(stream.then([] {}), device_fault, "a kernel crashed");
}

TEST_CASE_FIXTURE(OnFakeDriver, "a callback waits for the work before it, and for none after") {
  Stream stream = Runtime(config).stream();
  const Buffer<float> x = stream.allocate<float>(4);
  fake.is_slow = true;
  fake.work.clear();
  stream.fill(x, 1);
  std::promise<void> ran;
  stream.then([&] { ran.set_value(); });
  stream.fill(x, 2);
  ran.get_future().wait();
  CHECK_FALSE(stream.synchronize_for(1ms));
  CHECK(fake.waited_for.contains(0));
  CHECK_FALSE(fake.waited_for.contains(1));
}

TEST_CASE_FIXTURE(OnFakeDriver, "after a fault no callback runs, and the host hears of each") {
  std::string logged;
  config.log_sink = [&](std::string_view, std::string_view message) { logged += message; };
  Stream stream = Runtime(config).stream();
  fake.failures["cuEventSynchronize"] = CUDA_ERROR_ILLEGAL_ADDRESS;
  bool has_run = false;
  std::vector<Code> heard;
  stream.then([&] { has_run = true; }, [&](const Error& error) { heard.push_back(error.code()); });
  stream.synchronize();
  CHECK(heard == std::vector{Code::device_fault});
  CHECK(logged.empty());

  stream.then([&] { has_run = true; });
  CHECK_REFUSED(stream.synchronize(), device_fault, "a kernel crashed");
  CHECK_MENTIONS(logged, "callback was not run: a kernel crashed");
  CHECK_FALSE(has_run);
}

TEST_CASE_FIXTURE(OnFakeDriver,
                  "a callback can't be captured, and an earlier one spoils no capture") {
  const std::shared_ptr<void> theirs = make_their_stream();
  Stream stream = Runtime(config).adopt_stream(theirs.get());
  std::promise<void> began;
  std::promise<void> ran;
  stream.then([later = began.get_future().share()] { later.wait(); });
  stream.then([&] { ran.set_value(); });
  begin_capture(theirs.get());
  began.set_value();
  ran.get_future().wait();
  CHECK_REFUSED(stream.then([] {}), not_recordable, "a callback", "capturing");
  // With no time to wait, it might find the last callback still returning.
  CHECK_REFUSED(stream.synchronize_for(1h), not_recordable, "capturing");
  CHECK_FALSE(end_capture(theirs.get()).is_spoilt);
}

}  // namespace
}  // namespace kerndock::test
