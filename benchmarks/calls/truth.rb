# Runs a library's Minitest or test-unit tests, and prints the method that each call ran.
# Usage: ruby truth.rb FOLDER
require "json"

root = File.realpath(ARGV.shift) + "/"
output = $stdout.dup
$stdout.reopen($stderr)
ran = {}
trace = TracePoint.new(:call, :c_call) do |event|
  if event.event == :c_call
    ran[[event.path, event.lineno, event.callee_id]] = true if event.path.start_with?(root)
  elsif (caller = caller_locations(2, 1).first)&.path&.start_with?(root)
    ran[[caller.path, caller.lineno, event.callee_id, event.path, event.lineno]] = true
  end
end

process = Process.pid
at_exit do
  trace.disable
  next unless Process.pid == process

  ran.each_key do |path, line, name, target, target_line|
    call = { path: path.delete_prefix(root), line: line, name: name.to_s.scrub, outcome: "outside" }
    call.merge!(outcome: "inside", target_path: target.delete_prefix(root), target_line: target_line) if target&.start_with?(root)
    output.puts call.to_json
  end
  output.flush
end

Dir.chdir(root)
$LOAD_PATH.unshift("#{root}lib", "#{root}test")
tests = Dir["#{root}test/{,test_}helper.rb"] + Dir["#{root}test/**/{test_*,*_test}.rb"].sort
require "test/unit" if tests.any? { |file| File.binread(file).include?("Test::Unit") }
trace.enable
tests.each do |file|
  require file
rescue LoadError => error
  warn "Left out #{file}: #{error.message}"
end
