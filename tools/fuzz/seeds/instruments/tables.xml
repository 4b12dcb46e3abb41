<node><schema name="metal-gpu-intervals"><col><mnemonic>start</mnemonic></col><col><mnemonic>duration</mnemonic></col><col><mnemonic>channel-name</mnemonic></col><col><mnemonic>frame-number</mnemonic></col><col><mnemonic>event-label</mnemonic></col><col><mnemonic>encoder-id</mnemonic></col><col><mnemonic>gpu</mnemonic></col><col><mnemonic>process</mnemonic></col></schema>
<row><a>1000</a><a id="1">5000</a><a id="2">Vertex</a><a>1</a><a id="3" fmt="f:sky   (game (7)) 0x1f"/><a>1</a><a id="5">M3</a><process id="4" fmt="game (7)"><pid>7</pid></process></row>
<row><a>3000</a><a>9000</a><a>Fragment</a><a>1</a><a ref="3"/><a>1</a><a ref="5"/><a ref="4"/></row>
<row><a>4000</a><a ref="1"/><a ref="2"/><a>2</a><a>/Users/a/b &amp;</a><a>2</a><a ref="5"/><a ref="4"/></row>
<row><a>9000000</a><a>9223372036854775807</a><a ref="2"/><a>3</a><sentinel/><a>3</a><a ref="5"/><a ref="4"/></row>
<row><a>8000</a><a>10</a><sentinel/><sentinel/><sentinel/><sentinel/><a>AMD</a><a ref="4"/></row></node>
<node><schema name="metal-application-encoders-list"><col><mnemonic>start</mnemonic></col><col><mnemonic>duration</mnemonic></col><col><mnemonic>thread</mnemonic></col><col><mnemonic>encoder-label</mnemonic></col><col><mnemonic>encoder-id</mnemonic></col><col><mnemonic>process</mnemonic></col></schema>
<row><a>10</a><a>500</a><a fmt="Main (0x1)"><tid>1</tid></a><a>sky</a><a>1</a><a ref="4"/></row></node>
<node><schema name="gpu-performance-state-intervals"><col><mnemonic>start</mnemonic></col><col><mnemonic>duration</mnemonic></col><col><mnemonic>gpu-performance-state</mnemonic></col></schema>
<row><a>0</a><a>500</a><a>Minimum</a></row><row><a>500</a><a>500</a><a>Maximum</a></row></node></trace-query-result>
