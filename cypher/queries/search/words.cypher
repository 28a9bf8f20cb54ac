UNWIND $words AS word
MATCH (w:KgWord {of: $workspace, word: word, space: $space})
RETURN collect([word, w.vector]) AS vectors
