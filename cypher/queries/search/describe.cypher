UNWIND $ids AS id
MATCH (n:Kg {workspace: $workspace, id: id}) WHERE n.embedding_key IS NOT NULL AND $accepted
// One list reaches the client faster than a row for each node.
RETURN collect(n {
  .id, .name, .qualified_name, .kind, .language, .role, .repo, .path, .line, .start_line, .end_line,
  .signature, .doc, .reachable, .deprecated, .environment, .service,
  label: [label IN labels(n) WHERE NOT label STARTS WITH 'Kg'][0],
  terms: left(coalesce(n.search_terms, ''), 20000),
  // Neo4j maps the cosine onto 0 to 1.
  similarity: CASE WHEN n.embedding_key STARTS WITH $space
    THEN 2 * vector.similarity.cosine(n.embedding, $vector) - 1 END
}) AS nodes
