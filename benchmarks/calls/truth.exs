# Prints what the Elixir compiler resolves each call to. Usage: elixir truth.exs FOLDER
defmodule Truth do
  @remote [:remote_function, :remote_macro, :imported_function, :imported_macro]

  def trace({kind, meta, module, name, arity}, env) when kind in @remote, do: note(env, meta, {module, name, arity})
  def trace({kind, meta, name, arity}, env) when kind in [:local_function, :local_macro], do: note(env, meta, {env.module, name, arity})

  def trace({:on_module, _, _}, env) do
    for {name, arity} <- Module.definitions_in(env.module) do
      {:v1, _, meta, _} = Module.get_definition(env.module, {name, arity})
      :ets.insert(:definitions, {{env.module, name, arity}, env.file, meta[:line]})
    end

    :ok
  end

  def trace(_, _), do: :ok

  defp note(env, meta, function) do
    :ets.insert(:calls, {{env.file, meta[:line] || env.line, function}})
    :ok
  end

  # A macro's expansion makes calls and functions that nobody wrote, and a capture is no call.
  def print(root, sources) do
    text = fn file, line -> elem(sources[file], line - 1) end

    for {{file, line, {_, name, _} = function}} <- :ets.tab2list(:calls), sources[file], line in 1..tuple_size(sources[file]),
        word = Regex.escape("#{name}"), text.(file, line) =~ ~r/(?<![\w:@])#{word}(?![\w?!:])/ do
      outcome =
        case :ets.lookup(:definitions, function) do
          [] -> ~s("outside")
          [{_, target, at}] ->
            if text.(target, at) =~ ~r/def\w* #{word}/ and not (text.(file, line) =~ ~r/#{word}\/\d|def\w* #{word}\b(?!.*#{word})/),
              do: ~s("inside", "target_path": "#{Path.relative_to(target, root)}", "target_line": #{at}),
              else: ~s("unknown")
        end

      IO.puts(~s({"path": "#{Path.relative_to(file, root)}", "line": #{line}, "outcome": #{outcome}}))
    end
  end
end

root = Path.expand(hd(System.argv()))
files = Path.wildcard("#{root}/lib/**/*.ex")
for table <- [:calls, :definitions], do: :ets.new(table, [:named_table, :public])
Mix.start()
File.cd!(root, fn -> Code.compile_file("mix.exs") end)
Code.put_compiler_option(:tracers, [Truth])
{:ok, _, _} = File.cd!(root, fn -> Kernel.ParallelCompiler.compile(files) end)
Truth.print(root, Map.new(files, &{&1, &1 |> File.read!() |> String.split("\n") |> List.to_tuple()}))
