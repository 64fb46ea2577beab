"""What is going on in a repository and what needs a person, worked out once for every face.

It is here because the faces may not run each other. Apart from `gathering`, it is a pure function
of the tools' records, so a face that has those already starts no process.
"""
